"""The frozen encoder, and the cache that spares running it twice on the same wording."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from ntm_base.messages import UserError
from ntm_base.settings import Settings

FILES = ("config.json", "tokenizer.json", "model.safetensors")
FOLDER_VARIABLE = "NTM_LAB_ENCODER"
SHIPPED = Path(__file__).parent / "examples.safetensors"
BATCH = 16

Progress = Callable[[int, int], object]  # how much is done, of how much
_loading = threading.Lock()


class EncoderName(Settings):
    model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    layers: int = 8  # only the lower layers run: the top ones blur words into their sentence


@dataclass(frozen=True)
class Encoding:
    tokens: Tensor  # [token, 3]: its number in the vocabulary, and its start and end in the wording
    vectors: Tensor  # [token, feature], in half precision


class Encoder:
    """Looks in the shipped encodings, then in `cache`, and loads the model only if it must."""

    def __init__(self, name: EncoderName, cache: Path | None = None) -> None:
        self.name, self.cache = name, cache

    def key(self, wording: str) -> str:
        return hashlib.sha1(f"{self.name.model} {self.name.layers} {wording}".encode()).hexdigest()

    def is_shipped(self, wording: str) -> bool:
        return f"{self.key(wording)}.tokens" in _shipped()

    def encode(self, wordings: Sequence[str], progress: Progress | None = None) -> list[Encoding]:
        shipped, found = _shipped(), dict[str, Encoding]()
        for wording in filter(self.is_shipped, wordings):
            key = self.key(wording)
            found[wording] = Encoding(shipped[f"{key}.tokens"], shipped[f"{key}.vectors"])
        with closing(self._database()) as database:
            for wording in set(wordings) - set(found):
                query = "select data from encodings where key = ?"
                for (data,) in database.execute(query, [self.key(wording)]):
                    found[wording] = Encoding(**safetensors.torch.load(data))
            missing = sorted(set(wordings) - set(found), key=_size)
            for start in range(0, len(missing), BATCH):
                batch = missing[start : start + BATCH]
                found.update(zip(batch, self._run(batch), strict=True))
                rows = [(self.key(w), safetensors.torch.save(vars(found[w]))) for w in batch]
                with database:
                    database.executemany("insert or replace into encodings values (?, ?)", rows)
                if progress:
                    progress(start + len(batch), len(missing))
        return [found[wording] for wording in wordings]

    def _database(self) -> sqlite3.Connection:
        if self.cache:
            self.cache.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.cache or ":memory:", timeout=60)
        database.execute("pragma synchronous = off")
        database.execute("create table if not exists encodings (key text primary key, data blob)")
        return database

    def _run(self, wordings: Sequence[str]) -> Iterator[Encoding]:
        with _loading:
            tokenizer, model = _load(self.folder() or self.download(), self.name.layers)
        pieces = tokenizer.encode_batch(list(wordings))
        ids = torch.tensor([piece.ids for piece in pieces])
        mask = torch.tensor([piece.attention_mask for piece in pieces])
        with torch.no_grad():
            vectors = model(input_ids=ids, attention_mask=mask).last_hidden_state.half()
        for piece, row in zip(pieces, vectors, strict=True):
            kept = [at for at, special in enumerate(piece.special_tokens_mask) if not special]
            tokens = [(piece.ids[at], *piece.offsets[at]) for at in kept]
            yield Encoding(torch.tensor(tokens, dtype=torch.int32), row[kept])

    def folder(self) -> Path | None:
        """Where the model is on this computer, or None if it has yet to be downloaded."""
        chosen = os.environ.get(FOLDER_VARIABLE) or self.name.model
        if chosen != self.name.model or Path(chosen).is_dir():
            for file in FILES:
                if not (Path(chosen) / file).is_file():
                    raise UserError(
                        "the encoder's folder {folder} has no {file}.", folder=chosen, file=file
                    )
            return Path(chosen)
        from huggingface_hub import try_to_load_from_cache

        paths = [try_to_load_from_cache(chosen, file) for file in FILES]
        return Path(str(paths[0])).parent if all(isinstance(p, str) for p in paths) else None

    def download(self, progress: Progress | None = None) -> Path:
        """Fetch the model. Without `progress`, a bar is drawn on standard error."""
        from huggingface_hub import hf_hub_download
        from tqdm import tqdm

        class Bar(tqdm):
            def __init__(self, *_: Any, total: int = 0, initial: int = 0, **__: Any) -> None:
                super().__init__(disable=True, total=total, initial=initial)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                if progress:
                    progress(int(self.n), self.total or 0)

        try:
            for file in FILES:
                path = hf_hub_download(self.name.model, file, tqdm_class=Bar if progress else None)
        except Exception as error:  # the hub's client lets its transport's own errors through
            raise UserError(
                "the encoder {model} could not be downloaded ({reason}). Set HF_ENDPOINT to a "
                "mirror of Hugging Face, or NTM_LAB_ENCODER to a folder that holds its {files}. "
                "The built-in examples work without it.",
                model=self.name.model,
                reason=type(error).__name__,
                files=", ".join(FILES),
            ) from None
        return Path(path).parent


def _size(wording: str) -> float:
    """About how many tokens it has, so that a batch is hardly padded."""
    return len(wording) / (3.9 if wording.isascii() else 1.35)


@cache
def _shipped() -> dict[str, Tensor]:
    return safetensors.torch.load_file(SHIPPED) if SHIPPED.exists() else {}


@cache
def _load(folder: Path, layers: int) -> tuple[Any, Any]:
    from tokenizers import Tokenizer
    from transformers import AutoModel
    from transformers.utils import logging

    logging.set_verbosity_error()  # it would list the upper layers, which are left out on purpose
    logging.disable_progress_bar()
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        model = AutoModel.from_pretrained(folder, num_hidden_layers=layers, use_safetensors=True)
    except Exception as error:  # both libraries raise bare Exceptions for a damaged file
        raise UserError(
            "the encoder in {folder} cannot be loaded ({reason}). Download it again.",
            folder=folder,
            reason=type(error).__name__,
        ) from None
    tokenizer.enable_truncation(model.config.max_position_embeddings - 2)
    tokenizer.enable_padding()
    return tokenizer, model.eval()
