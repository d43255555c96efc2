"""Runs one library that was written for ONNX Runtime, as its users do, and writes a report as JSON.

Usage: clients.py CLIENT RUNTIME REPORT, in the environment of clients-requirements.txt.
"""

import io
import json
import sys
import wave
import zipfile
from pathlib import Path

import numpy as np

RATE = 16000
LINES = ["The quick brown fox", "jumps over 13 lazy dogs", "Invoice 2048, total $97.50"]


def picture(upside_down=False):
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGB", (640, 260), "white")
    for index, line in enumerate(LINES):
        font = ImageFont.load_default(44 - 6 * index)
        ImageDraw.Draw(image).text((30, 25 + 80 * index), line, "black", font)
    return image.rotate(180 * upside_down)


def syllables(count, random):
    """Returns vowels: the harmonics of a falling pitch, shaped by formants that glide."""
    vowels = np.array([(730, 1090, 2440), (270, 2290, 3010), (570, 840, 2410), (530, 1840, 2480)])
    time = np.arange(count * RATE // 4) / RATE
    pitch = 140 - 30 * time / time[-1] + 12 * np.sin(2 * np.pi * 2.3 * time)
    phase = 2 * np.pi * np.cumsum(pitch) / RATE
    targets = vowels[random.integers(len(vowels), size=count + 1)]
    formants = [np.interp(time, np.arange(count + 1) / 4, each) for each in targets.T]
    sound = np.zeros_like(time)
    for harmonic in range(1, 30):
        ratios = [harmonic * pitch / formant for formant in formants]
        response = np.prod([1 / (1 - ratio**2 + 0.12j * ratio) for ratio in ratios], axis=0)
        sound += (response * np.exp(1j * harmonic * phase)).real / harmonic
    return 0.3 * sound / np.abs(sound).max() * np.abs(np.sin(4 * np.pi * time)) ** 0.6


def recording():
    """Returns two utterances, each between silences of 1.5 seconds."""
    random, silence = np.random.default_rng(0), np.zeros(3 * RATE // 2)
    parts = [silence, syllables(8, random), silence, syllables(6, random), silence]
    sound = np.concatenate(parts)
    return (sound + random.normal(0, 0.001, sound.shape)).astype(np.float32)


def files():
    png, archive, wav = io.BytesIO(), io.BytesIO(), io.BytesIO()
    picture().save(png, "png")
    with zipfile.ZipFile(archive, "w") as folder:
        folder.writestr(zipfile.ZipInfo("lines.txt"), "\n".join(LINES * 20))
    with wave.open(wav, "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((recording() * 2**15).astype("<i2").tobytes())
    records = [{"id": index, "text": line} for index, line in enumerate(LINES * 9)]
    return {
        "python": Path(__file__).read_bytes(),
        "json": json.dumps(records, indent=2).encode(),
        "csv": "".join(["n,square,cube\n", *(f"{n},{n**2},{n**3}\n" for n in range(99))]).encode(),
        "png": png.getvalue(),
        "zip": archive.getvalue(),
        "wav": wav.getvalue(),
    }


def magika():
    from magika import Magika

    identify = Magika().identify_bytes
    results = {kind: identify(content) for kind, content in files().items()}
    return {
        "answers": {kind: str(result.dl.label) for kind, result in results.items()},
        "scores": [result.score for result in results.values()],
    }


def rapidocr():
    from rapidocr import RapidOCR

    read = RapidOCR()
    pages = [read(picture(upside_down)) for upside_down in (False, True)]
    return {
        "answers": [{"lines": page.txts, "boxes": page.boxes.tolist()} for page in pages],
        "scores": [score for page in pages for score in page.scores],
    }


def faster_whisper():
    from faster_whisper.vad import VadOptions, get_speech_timestamps, get_vad_model

    sound, options = recording(), VadOptions(min_silence_duration_ms=500, speech_pad_ms=0)
    return {
        "answers": get_speech_timestamps(sound, options),
        "scores": get_vad_model()(sound[: len(sound) // 512 * 512]).ravel().tolist(),
    }


def refuse_the_network(event, _arguments):
    assert event not in ("socket.connect", "socket.getaddrinfo"), "a client wants to download"


def main(client, runtime, path):
    sys.addaudithook(refuse_the_network)
    if runtime == "plait":
        import plait

        plait.install_as_onnxruntime()
    report = globals()[client]()
    maps = Path("/proc/self/maps").read_text()
    libraries = {"plait": "libplait_core", "onnxruntime": "onnxruntime_pybind11_state"}
    report["loaded"] = [name for name, library in libraries.items() if library in maps]
    Path(path).write_text(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
