"""The real models that the tests use. As a program it fetches them all at once, so that no test waits for one."""

from concurrent.futures import ProcessPoolExecutor

from firefox import real_models
from helpers import T5_SMALL

from heedful.checkpoints import open_model

GPT2, FLAN = "openai-community/gpt2", "google/flan-t5-small"
BERT, MINILM = "google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"
VIT, WHISPER = "google/vit-base-patch16-224", "openai/whisper-tiny"
BART, SMOLLM2 = "facebook/bart-large-cnn", "HuggingFaceTB/SmolLM2-135M-Instruct"  # weights only for tests marked large


def fetch(name):
    open_model(name)


if __name__ == "__main__":
    with ProcessPoolExecutor(4) as pool:
        mozillas = pool.submit(real_models)
        list(pool.map(fetch, [T5_SMALL, GPT2, FLAN, BERT, MINILM, VIT, WHISPER]))
        mozillas.result()
