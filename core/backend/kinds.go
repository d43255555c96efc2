package backend

// Kinds holds the ways to open a device, by the name of its kind, such as "cuda". Each back end
// adds its own as the program starts, so a program links only those that it imports.
var Kinds = map[string]func(ordinal int, precision Precision) (Backend, error){}

// Precision is the form to which a device may round the factors of float32 products. Sums, and all
// other operators, are float32 in each.
type Precision uint8

// The precisions.
const (
	TF32   Precision = iota // the range of float32, and the 11 significant bits of float16
	Strict                  // float32
	Half                    // float16
)
