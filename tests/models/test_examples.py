"""The Python examples do their jobs, when they are run as their README says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import sklearn.datasets
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from PIL import ExifTags, Image
from test_generation import story_by_hand
from tokenizers import Tokenizer, models, pre_tokenizers

from bench.cache import model_file
from material import ROOT
from samples import samples
from tiny_models import parsed

PALACE = Path(sklearn.datasets.__file__).parent / "images" / "china.jpg"
SENTENCES = [
    "The parcel will arrive on Tuesday.",
    "Returned goods are refunded within ten days.",
    "Our café opens at nine, and closes at five on every day of the week but Sunday.",
    "You can change your password in the settings.",
]
PHONEMES = ["ðə wˈɛðɚ ɪz fˈaɪn tədˈeɪ.", "plˈiːz klˈoʊz ðə wˈɪndoʊ."]  # noqa: RUF001


@pytest.fixture(autouse=True)
def _checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    Path("examples").symlink_to(ROOT / "examples")


def shell(script, status=0):
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr if status else result.stdout


def follow(heading):
    """Runs a part of the README, with exports from the cache. Returns what the example prints."""

    def cached(export):
        return f"ln -s {model_file(export[1], 'onnx')} {export[2]}"

    script = samples("examples/README.md", "sh")[heading]
    script = re.sub(r"python -I tests/bench/export.py (\S+) (\S+)", cached, script)
    return shell(re.sub(r"(?m)^hf download .*", r"\g<0> >&2", script))


def test_a_palace_is_taken_for_one_however_it_is_saved():
    Path("photo.jpg").symlink_to(PALACE)
    name, best, *others = follow("Classify a photo").splitlines()
    assert (name, best.split()[1], len(others)) == ("photo.jpg", "palace", 2)

    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    with Image.open(PALACE) as photo:
        photo.transpose(Image.Transpose.ROTATE_90).convert("RGBA").save("turned.png", exif=exif)
    labels = Path("labels.txt").read_text()
    Path("windows.txt").write_text(labels + "\n", "utf-8-sig", newline="\r\n")
    Path("titled.txt").write_text("Labels\n" + labels)
    classify = "python examples/classify_photo.py resnet50.onnx"
    assert shell(f"{classify} windows.txt turned.png").splitlines()[1:] == [best, *others]
    assert "1001 labels, for 1000 classes" in shell(f"{classify} titled.txt photo.jpg", status=1)
    assert "cannot identify image" in shell(f"{classify} labels.txt labels.txt", status=1)


def test_a_question_finds_its_answer_with_no_word_in_common():
    # The last sentence is alone in its batch, and its twin is padded.
    text = "\n".join([*SENTENCES * 8, "", SENTENCES[0]])
    Path("sentences.txt").write_text(text, "utf-8-sig", newline="\r\n")
    assert follow("Embed sentences").splitlines()[0].split(maxsplit=1)[1] == SENTENCES[1]
    vectors = np.load("vectors.npy")
    assert vectors.shape == (33, 384)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(vectors[0], vectors[-1], atol=1e-5)

    embed = "python examples/embed_sentences.py minilm/onnx/model.onnx minilm/tokenizer.json"
    for encoding in ("utf-16", "cp1252"):
        Path("other.txt").write_text(text, encoding)
        assert "as UTF-8" in shell(f"{embed} other.txt --query when", status=1)


def test_the_text_goes_on_as_with_onnxruntime_and_a_cache_fed_by_hand():
    text = follow("Generate text")
    story = Tokenizer.from_file("distilgpt2/tokenizer.json").decode(story_by_hand("onnxruntime"))
    assert text.startswith("The history of the printing press begins" + story)


def test_a_decoder_is_given_positions_and_stops_at_a_special_token():
    # Its next token is the last position, plus the length of the cache with that position in it.
    decoder = parsed("""
        decoder (int64[b, s] input_ids, int64[b, s] position_ids, int64[b, p] "past_key_values.0")
            => (float[b, s, 8] logits, int64[b, t] "present.0")
            <int64 words = {8}, float[2] hot = {0, 1}> {
            "present.0" = Concat <axis = 1> ("past_key_values.0", input_ids)
            length = Shape <start = 1> ("present.0")
            next = Add (position_ids, length)
            logits = OneHot (next, words, hot)
        }""")
    onnx.save(decoder, "decoder.onnx")
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate("abcdefg")}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(["<end>"])
    tokenizer.save("words.json")
    assert shell("python examples/generate_text.py decoder.onnx words.json 'a a'") == "a a d f\n"


def spoken():
    """Returns the rate of Piper's voice, and each of PHONEMES as it says that."""
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    session = onnxruntime.InferenceSession(hf_hub_download("rhasspy/piper-voices", voice))
    config = json.loads(Path(hf_hub_download("rhasspy/piper-voices", f"{voice}.json")).read_bytes())

    def say(phonemes):
        ids = [config["phoneme_id_map"][sign][0] for sign in "_".join(f"^{phonemes}$")]
        without_noise = np.array([0, 1, 0], np.float32)
        feed = {"input": [ids], "input_lengths": [len(ids)], "scales": without_noise}
        return session.run(None, feed)[0].ravel()

    return config["audio"]["sample_rate"], [say(phonemes) for phonemes in PHONEMES]


def test_speech_is_found_and_a_tone_as_loud_is_not():
    rate, (first, second) = spoken()
    gap = np.zeros(rate)
    tone = first.std() * 2**0.5 * np.sin(np.arange(rate) * 2 * np.pi * 440 / rate)
    parts = [gap, first, gap, tone, gap, second]
    ends = np.cumsum([len(part) for part in parts]) / rate
    sound = np.concatenate(parts)
    sound += np.random.default_rng(0).normal(0, 0.001, len(sound))
    soundfile.write("recording.wav", sound, rate)
    soundfile.write("stereo.flac", soxr.resample(np.stack([sound] * 2, 1), rate, 48_000), 48_000)
    Path("silero_vad.onnx").symlink_to(model_file("silero", "onnx"))

    printed = follow("Detect speech")  # from a file, and then from a pipe
    printed += shell("python examples/detect_speech.py silero_vad.onnx stereo.flac")
    found = np.loadtxt(printed.splitlines())
    np.testing.assert_allclose(found, [ends[0:2], ends[4:6]] * 3, atol=0.25)
