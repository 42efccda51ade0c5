"""Frozen features of pictures from a Hugging Face model, computed once and cached."""

import contextlib
import dataclasses
import functools
import hashlib
import logging
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm
lazy import torch
lazy import transformers

from rsajax import signatures
from rsajax.errors import UserError, require_extra
from rsajax.referents.pictures import Picture
from rsajax.storage import archive, atomic, folders

_BATCH = 16
_SHARD = 512  # pictures a file of the cache, and so the most that an interruption loses
_RECIPE = 2  # to be raised whenever a picture's features would come out differently


@dataclasses.dataclass(frozen=True)
class Vision:
    model: str  # a name on Hugging Face, or a folder
    pixels: int  # a side; 0 is the model's own

    @property
    def name(self) -> str:
        return f"{self.model} at {self.pixels}"

    def vectors(self, pictures: Sequence[Picture], *, known: Sequence[Picture] = ()) -> np.ndarray:
        """Float32 [N, D]. The model sees only pictures that `known` and the cache lack."""
        if wanted := {each.digest: each for each in pictures if self.name not in each.vectors}:
            found = {e.digest: e.vectors[self.name] for e in known if self.name in e.vectors}
            found |= self._cached(wanted.keys() - found.keys())
            found |= self._computed([wanted[digest] for digest in wanted if digest not in found])
            for each in pictures:
                if self.name not in each.vectors:
                    each.vectors[self.name] = found[each.digest]
        return np.array([each.vectors[self.name] for each in pictures], np.float32)

    def _folder(self) -> Path:
        local = Path(self.model).expanduser()
        files = sorted(local.iterdir()) if local.is_dir() else []
        stamps = [(str(file.absolute()), file.stat().st_mtime_ns) for file in files]
        key = hashlib.sha256(repr((_RECIPE, self.name, stamps)).encode()).hexdigest()
        return folders.cache_dir() / "pictures" / key[:16]

    def _cached(self, wanted: set[str]) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        for path in sorted(self._folder().glob("*.npz")) if wanted else ():
            with contextlib.suppress(OSError, ValueError, KeyError):  # it will be computed again
                shard = archive.unpack(path.read_bytes())
                pairs = zip(shard["digests"].tolist(), shard["vectors"], strict=True)
                found |= {digest: vector.copy() for digest, vector in pairs if digest in wanted}
        return found

    def _computed(self, pictures: Sequence[Picture]) -> dict[str, np.ndarray]:
        found: dict[str, np.ndarray] = {}
        if not pictures:
            return found
        embed = _loaded(self, self._folder())
        if len(pictures) > _BATCH:
            message = f"Computing features of {len(pictures):,} pictures with {self.model}, once."
            logging.getLogger("rsajax").warning("%s", message)
        with tqdm(total=len(pictures), unit="picture", disable=None, leave=False) as bar:
            for start in range(0, len(pictures), _SHARD):
                shard, vectors = pictures[start : start + _SHARD], []
                for first in range(0, len(shard), _BATCH):
                    vectors.append(embed(shard[first : first + _BATCH]))
                    bar.update(len(vectors[-1]))
                digests, stacked = [each.digest for each in shard], np.concatenate(vectors)
                found |= zip(digests, stacked, strict=True)
                path = self._folder() / f"{uuid.uuid4().hex}.npz"
                with contextlib.suppress(OSError), atomic.replacing(path) as draft:
                    draft.write_bytes(archive.pack({"digests": digests, "vectors": stacked}))
        return found

    def _load(self) -> Callable[[Sequence[Picture]], np.ndarray]:
        require_extra("transformers", "Pictures", "torch", "transformers")
        source = str(Path(self.model).expanduser())
        try:
            recipe, _ = transformers.ImageProcessingMixin.get_image_processor_dict(source)
            whole = transformers.AutoModel.from_pretrained(
                source, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        except Exception as error:  # the hub, safetensors and torch each raise their own
            raise self._unusable(error) from error
        network = getattr(whole, "vision_model", whole).eval()  # CLIP has a text model as well
        size = recipe.get("crop_size") or recipe.get("size") or 224
        side = self.pixels or (min(filter(None, size.values())) if isinstance(size, dict) else size)
        mean, spread = (np.float32(recipe.get(key, 0.5)) for key in ("image_mean", "image_std"))
        stretches = "interpolate_pos_encoding" in signatures.parameters(network.forward)
        options = {"interpolate_pos_encoding": True} if stretches else {}

        def embed(pictures: Sequence[Picture]) -> np.ndarray:
            pixels = (np.stack([each.pixels(side) for each in pictures]) - mean) / spread
            try:
                with torch.inference_mode():
                    inputs = torch.from_numpy(pixels).permute(0, 3, 1, 2)
                    output = network(pixel_values=inputs, **options)
                    states = output.last_hidden_state.numpy()
            except (AttributeError, RuntimeError, TypeError, ValueError) as error:
                raise self._unusable(error) from error
            if states.ndim == 4:  # a convolutional network's [N, D, height, width]
                return states.mean((2, 3))
            # A first token, or a head as SigLIP's, sums up the whole. Halves keep what is where.
            whole = output.pooler_output.numpy() if hasattr(network, "head") else states[:, 0]
            halves = (half.mean(1) for half in np.array_split(states[:, 1:], 2, axis=1))
            return np.concatenate([whole, *halves], 1)

        return embed

    def _unusable(self, error: Exception) -> UserError:
        cause = " ".join(str(error).split())[:200]
        return UserError(
            f"Cannot use {self.model} for pictures ({cause}); check your connection, or set "
            "referents_model to a vision model with safetensors weights, by name or folder."
        )


@functools.lru_cache(maxsize=1)
def _loaded(vision: Vision, version: Path) -> Callable[[Sequence[Picture]], np.ndarray]:
    """The last model stays, for callers who bring new pictures a round at a time."""
    return vision._load()
