"""Picture files as opaque squares of RGB."""

import dataclasses
import functools
import hashlib
import io
import os
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageOps
lazy import resvg_py

from rsajax.errors import UserError, require_extra

MAX_BYTES = 50_000_000
THUMBNAIL = 112  # pixels a side


_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """A picture, known by its content. A run keeps all of it but the source."""

    digest: str
    source: Path | bytes | None = None
    kept: bytes = b""  # the thumbnail, of a picture that has no source
    vectors: dict[str, np.ndarray] = dataclasses.field(default_factory=dict)  # by vision model

    @classmethod
    def of(cls, source: Path | bytes) -> Self:
        return cls(hashlib.sha256(_content(source)).hexdigest(), source)

    @classmethod
    def open(cls, path: Path) -> Self:
        """A user's file, which is refused now if it is broken, while its row can still be named."""
        picture = cls.of(path)
        _ = picture.thumbnail
        return picture

    @functools.cached_property
    def thumbnail(self) -> bytes:
        """A small JPEG."""
        if self.source is None:
            return self.kept
        small = io.BytesIO()
        _square(_content(self.source), THUMBNAIL, self.source).save(small, "JPEG", quality=85)
        return small.getvalue()

    def shown(self) -> np.ndarray:
        """RGB [THUMBNAIL, THUMBNAIL, 3] in 0-1."""
        return np.asarray(Image.open(io.BytesIO(self.thumbnail)), np.float32) / 255

    def pixels(self, side: int) -> np.ndarray:
        """RGB [side, side, 3] in 0-1."""
        if self.source is None:
            raise UserError(
                "A run keeps its pictures' features for its own vision model alone; give the "
                "picture files, or leave referents_model and referents_pixels as they were."
            )
        content = _content(self.source)
        if hashlib.sha256(content).hexdigest() != self.digest:
            raise UserError(f"{self.source!s} changed while it was being read; run again.")
        return np.asarray(_square(content, side, self.source), np.float32) / 255


def locate(name: str, folder: Path | None) -> Path:
    """A cell's path, which may have been written on Windows."""
    return ((folder or Path()) / os.path.expanduser(name.replace("\\", "/"))).absolute()


def _content(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source
    try:
        if not source.is_file():
            raise UserError(
                f"there is no picture {source}; give its path from the table's folder, or in full."
            )
        if source.stat().st_size > MAX_BYTES:
            raise UserError(f"{source} is past the limit of {MAX_BYTES:,} bytes; shrink it.")
        return source.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {source} ({error.strerror}); correct the path.") from None


def _square(content: bytes, side: int, source: Path | bytes) -> Image.Image:
    """The whole picture, upright and uncropped, on a plain ground."""
    try:
        if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            content = _rendered(content.decode("utf-8-sig"), 2 * side)
        file = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "WEBP", "GIF", "BMP"))
        file.draft(None, (2 * side, 2 * side))
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I"):  # 16 bits, which `convert` would clip to white
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        scale = side / max(image.size)
        width, height = (max(round(length * scale), 1) for length in image.size)
        image = image.convert("RGBA").resize((width, height), Image.Resampling.LANCZOS)
    except UserError:
        raise
    except _UNREADABLE:
        name = source if isinstance(source, Path) else "a picture"
        raise UserError(
            f"{name} is broken, too large or no picture; save it again as PNG, JPEG or SVG."
        ) from None
    rgba = np.asarray(image)
    ink = rgba[rgba[..., 3] > 127, :3]
    is_white_cutout = 0 < len(ink) < width * height and (ink > 230).mean() > 0.98
    ground = Image.new("RGB", (side, side), "dimgray" if is_white_cutout else "white")
    ground.paste(image, ((side - width) // 2, (side - height) // 2), image)
    return ground


def _rendered(svg: str, side: int) -> bytes:
    require_extra("transformers", "Pictures", "resvg_py")
    has_text = "text" in svg  # finding the fonts takes longer than the drawing
    return resvg_py.svg_to_bytes(
        svg.strip(), width=side, height=side, dpi=96, skip_system_fonts=not has_text
    )
