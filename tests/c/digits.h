/* The digit model, with a held-out image of each digit and ONNX Runtime's results for them. */
#ifndef DIGITS_H
#define DIGITS_H

#include "check.h"

#define DIGITS_MODEL DIGITS "/digits.ort"

plait_session *open_digits(void);

/* Returns a batch of the images of the digits from `first` on. */
plait_value *wrap_images(int first, int count);

/* Checks that a value holds the recorded probabilities for such a batch. */
void check_probabilities(const plait_value *output, int first, int count);

/* Runs such a batch, and checks the result. */
void classify(plait_session *session, int first, int count);

#endif /* DIGITS_H */
