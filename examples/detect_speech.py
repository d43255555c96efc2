"""Print when each stretch of speech starts and ends, in seconds, as the sound comes in.

    pip install soundfile soxr
    python examples/detect_speech.py silero_vad.onnx recording.wav
    arecord -f S16_LE -r 16000 | python examples/detect_speech.py silero_vad.onnx /dev/stdin

The model is Silero VAD, whose memory stays in a state. README.md here says where to get it.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

import plait

RATE = 16_000
STEP, OVERLAP = 512, 64  # A window is new samples, after the last of those before them.
STARTS_ABOVE, ENDS_BELOW = 0.5, 0.35  # chances of speech
PAUSE = 10  # steps without speech that end a stretch


def windows(path: Path) -> Iterator[NDArray[np.float32]]:
    """Yields a sound of any rate and channels as the model takes it."""
    with soundfile.SoundFile(path) as sound:
        resampler = soxr.ResampleStream(sound.samplerate, RATE, 1)
        waiting, ended = np.zeros(OVERLAP, np.float32), False
        while not ended:
            block = sound.read(STEP, "float32", always_2d=True).mean(axis=1)
            ended = len(block) < STEP
            waiting = np.concatenate([waiting, resampler.resample_chunk(block, last=ended)])
            while len(waiting) >= OVERLAP + STEP:
                yield waiting[np.newaxis, : OVERLAP + STEP]
                waiting = waiting[STEP:]


def chances(model: Path, sound: Path) -> Iterator[float]:
    """Yields the chance of speech in each step."""
    session, options = plait.InferenceSession(model), plait.RunOptions()
    options.state = session.create_state({"stateN": "state"})
    feed = {"sr": np.array(RATE), "state": np.zeros((2, 1, 128), np.float32)}
    for window in windows(sound):
        (chance,) = session.run(["output"], feed | {"input": window}, options)
        feed.pop("state", None)  # The first run starts it, and from then on it is carried.
        yield chance.item()


def stretches(steps: Iterable[float]) -> Iterator[tuple[int, int]]:
    """Yields the first step of each stretch of speech, and the one after its last."""
    start, end = None, 0
    for step, chance in enumerate(chain(steps, [0.0] * PAUSE)):
        if start is None and chance > STARTS_ABOVE:
            start = step
        if chance > ENDS_BELOW:
            end = step + 1
        elif start is not None and step + 1 - end >= PAUSE:
            yield start, end
            start = None


def main() -> None:
    parser = argparse.ArgumentParser(description="Print when speech starts and ends, in seconds.")
    parser.add_argument("model", type=Path)
    parser.add_argument("sound", type=Path, help="a WAV, FLAC, Ogg or MP3 file, or a pipe of WAV")
    arguments = parser.parse_args()
    for start, end in stretches(chances(arguments.model, arguments.sound)):
        print(f"{start * STEP / RATE:.2f}\t{end * STEP / RATE:.2f}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (soundfile.SoundFileError, plait.Error) as error:
        sys.exit(str(error))
