"""A sheet and its coders as named arrays, which hold no code."""

import base64
import dataclasses
import json
from collections.abc import Mapping

import numpy as np

from rsajax.referents.coding import Coder
from rsajax.referents.columns import Column, Holds
from rsajax.referents.pictures import Picture
from rsajax.referents.sheet import Sheet
from rsajax.referents.vision import Vision

_FIELDS = [field.name for field in dataclasses.fields(Coder)]


def to_arrays(
    sheet: Sheet, coders: Mapping[str, Coder], headings: Mapping[str, str], vision: Vision
) -> dict[str, np.ndarray]:
    arrays, entries = {"starts": sheet.starts}, []
    for place, (name, column) in enumerate(sheet.columns.items()):
        entry: dict[str, object] = {"name": name, "holds": column.holds}
        if column.holds == Holds.WORDS:
            entry["cells"] = column.values.tolist()
        elif column.holds == Holds.PICTURES:
            arrays[f"{place}.values"] = vision.vectors(list(column.values[~column.gaps]))
            entry["cells"] = [
                each and [each.digest, base64.b64encode(each.thumbnail).decode()]
                for each in column.values
            ]
        else:
            arrays[f"{place}.values"] = column.values
        if name in coders:
            arrays |= {
                f"{place}.{each}": np.asarray(getattr(coders[name], each)) for each in _FIELDS
            }
        entries.append(entry)
    named = {name: headings[name] for name in sheet.columns if name in headings}
    text = json.dumps({"ids": list(sheet.ids), "columns": entries, "headings": named})
    return arrays | {"text": np.frombuffer(text.encode(), np.uint8)}


def from_arrays(
    arrays: Mapping[str, np.ndarray], vision: Vision
) -> tuple[Sheet, dict[str, Coder], dict[str, str]]:
    """The sheet, its coders and its headings."""
    text, columns, coders = json.loads(arrays["text"].tobytes()), {}, {}
    for place, entry in enumerate(text["columns"]):
        holds = Holds(entry["holds"])
        if holds == Holds.WORDS:
            values = np.array(entry["cells"], object)
        elif holds == Holds.PICTURES:
            vectors = iter(arrays[f"{place}.values"])
            pictures = [
                cell
                and Picture(cell[0], None, base64.b64decode(cell[1]), {vision.name: next(vectors)})
                for cell in entry["cells"]
            ]
            values = np.array(pictures, object)
        else:
            values = arrays[f"{place}.values"]
        columns[entry["name"]] = Column(holds, values)
        if f"{place}.levels" in arrays:
            coders[entry["name"]] = Coder(*(arrays[f"{place}.{each}"] for each in _FIELDS))
    return Sheet(text["ids"], arrays["starts"], columns), coders, text.get("headings", {})
