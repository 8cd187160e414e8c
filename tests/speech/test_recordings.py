"""From a file of sound or video to subtitles, with the smallest Whisper."""

import subprocess

import numpy as np
import pysubs2
import pytest
import soundfile
import torch
import transformers
from descendants import RATE, spoken
from downloads import WHISPER
from helpers import assert_refused
from helpers import heedful as command
from in_process import run_translate

import heedful
from heedful import HeedfulError, Translator
from heedful.cli.run import run
from heedful.speech.audio import open_sound, read_sound
from heedful.speech.listener import Listener
from heedful.speech.timing import fit_the_sound
from heedful.translation import recordings

THANKS, MORNING = "We would like to thank everyone.", "Good morning, my friend."
PICTURE = ["-f", "lavfi", "-i", "color=s=16x16:r=25:d=2"]


@pytest.fixture(autouse=True)
def smallest_model(monkeypatch):
    monkeypatch.setattr(recordings, "WHISPER", WHISPER)


@pytest.fixture(scope="module")
def listener():
    return heedful.load(WHISPER)._transcriber.listener


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """Its sentences begin at 2 and at 9 seconds."""
    folder, samples = tmp_path_factory.mktemp("speech"), np.zeros(12 * RATE, np.float32)
    for second, text in [(2, THANKS), (9, MORNING)]:
        samples[second * RATE :][: len(said)] = (said := spoken(text, folder))
    soundfile.write(folder / "talk.wav", samples, RATE)
    return folder / "talk.wav"


def converted(path, *arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments), path], check=True)
    return path


def onset(samples):
    return np.flatnonzero(np.abs(samples) > 0.05)[0] / RATE


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm", "a.m4a", "a.mp3", "-odd: name.mov"])
def test_the_sound_of_any_container_keeps_its_time(tmp_path, speech, name):
    picture = [] if name in ("a.m4a", "a.mp3") else PICTURE
    path = converted(tmp_path / name, "-t", 3, "-i", speech, *picture, "-ar", 48_000, "-ac", 2)
    for source in (path, path.read_bytes()) if name == "a.mp4" else [path]:
        assert onset(read_sound(source, RATE)) == pytest.approx(onset(read_sound(speech, RATE)), abs=0.05)


def test_sound_that_starts_after_the_picture_is_timed_by_the_picture(tmp_path, speech):
    path = converted(tmp_path / "a.mkv", *PICTURE, "-itsoffset", 1, "-i", speech, "-c:a", "flac")
    assert onset(read_sound(path, RATE)) == pytest.approx(3, abs=0.1)


def test_a_film_without_sound_and_a_playlist_are_refused(tmp_path, speech):
    with pytest.raises(HeedfulError, match=r"a\.mp4 has no sound track"):
        read_sound(converted(tmp_path / "a.mp4", *PICTURE), RATE)
    (tmp_path / "talk.wav").write_bytes(speech.read_bytes())
    (tmp_path / "b.mp4").write_text("ffconcat version 1.0\nfile talk.wav\n")
    with pytest.raises(HeedfulError, match=r"b\.mp4 is damaged, or is not sound"):
        read_sound(tmp_path / "b.mp4", RATE)


def test_what_is_missing_is_named_with_its_command(tmp_path, speech, monkeypatch):
    assert_refused(command("translate", "-i", speech, without=["soundfile"]), "pip install '.[audio]'")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HeedfulError, match="apt install ffmpeg"):
        read_sound(b"\0\0\0\x1cftypM4A \0\0\2\0", RATE)


def test_words_are_timed_as_transformers_times_them(tmp_path, listener):
    samples = spoken(THANKS, tmp_path)
    processor = transformers.WhisperProcessor.from_pretrained(WHISPER)
    model = transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER, attn_implementation="eager")
    given = processor(samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
    with torch.no_grad():
        theirs = model.generate(**given, language="en", return_token_timestamps=True)
    tokens = processor.tokenizer.convert_ids_to_tokens(theirs["sequences"][0])
    # Its time for a token is that of the step which reads it, and so the token's end. The first is always 0.
    starts = [float(theirs["token_timestamps"][0][n - 1]) for n, token in enumerate(tokens) if token.startswith("Ġ")]
    _, words = listener.words_in(open_sound((samples, RATE), RATE), "en")
    assert "".join(word.text for word in words).strip() == THANKS
    assert [word.start for word in words[2:]] == pytest.approx(starts[2:], abs=0.1)


def test_a_film_is_heard_once_for_its_own_language_and_another(tmp_path, speech, portuguese, monkeypatch):
    heard, words_in = [], Listener.words_in
    monkeypatch.setattr(Listener, "words_in", lambda *given: heard.append(1) or words_in(*given))
    film = converted(tmp_path / "talk.mp4", "-i", speech, *PICTURE)
    run_translate("--from", "en", "--to", "en,pt", "-i", film, "-o", tmp_path / "{language}.srt")
    own, other = (pysubs2.load(tmp_path / f"{language}.srt") for language in ("en", "pt"))
    assert [cue.text for cue in own] == [THANKS, MORNING] and heard == [1]
    assert "agradecer" in other[0].text and "Bom dia" in other[1].text
    assert [cue.start for cue in own] == [cue.start for cue in other] == pytest.approx([2000, 9000], abs=250)


def test_each_way_to_the_spoken_language_gives_the_same(tmp_path, speech):
    run_translate("-i", speech, "-o", tmp_path / "a.vtt")
    run.main(["--model", WHISPER, str(speech), "-o", str(tmp_path / "b.vtt")], standalone_mode=False)
    result = Translator.load(target="en").translate_file(speech, tmp_path / "c.vtt")
    assert {(tmp_path / f"{name}.vtt").read_text() for name in "abc"} == {result.text}
    assert result.text.startswith("WEBVTT") and MORNING in result.text and result.source_language == "en"


def test_silence_gives_no_cue_and_says_so(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(RATE), RATE)
    result = Translator.load(target="en").translate_file(tmp_path / "a.wav", tmp_path / "a.srt")
    assert (result.text, [each.message for each in result.warnings]) == ("", ["no speech was heard"])


def test_a_long_recording_is_timed_throughout_and_shows_its_progress(speech, listener):
    samples, seen = read_sound(speech, RATE), []

    def watch(seconds, total):
        seen.extend([total, len(list(seconds))])
        return []

    _, words = listener.words_in(open_sound((np.r_[samples, np.zeros(60 * RATE), samples], RATE), RATE), "en", watch)
    assert [word.start for word in words if word.text in (" We", " Good")] == pytest.approx([2, 9, 74, 81], abs=0.3)
    assert seen == [84, pytest.approx(83, abs=1)]


def test_skipped_speech_and_a_loops_words_do_not_fit_the_sound():
    voiced, words = np.ones(600, bool), [(30 * n, 30 * n + 30) for n in range(20)]
    assert fit_the_sound(words, voiced, 0)
    assert not fit_the_sound(words[:5], voiced, 0) and not fit_the_sound(words[:2] + words[15:], voiced, 0)
    assert fit_the_sound(words[:5], np.arange(600) < 150, 0)
    assert not fit_the_sound([*words, *[(599, 599)] * 8], voiced, 0)


def test_speech_that_the_model_skips_is_heard_again(speech, listener, monkeypatch):
    windows, listen = [], listener.listen

    def stop_after_one_word(frames, *arguments, **options):
        written = listen(frames, *arguments, **options)
        windows.append(len(frames))
        return (
            written
            if len(windows) > 1
            else written._replace(tokens=written.tokens[:1], attention=written.attention[:2])
        )

    monkeypatch.setattr(listener, "listen", stop_after_one_word)
    samples = read_sound(speech, RATE)
    _, words = listener.words_in(open_sound((np.r_[samples, samples], RATE), RATE), "en")
    assert [word.start for word in words if word.text in (" We", " Good")] == pytest.approx([2, 9, 14, 21], abs=0.3)
