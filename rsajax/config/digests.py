"""Digests of a user's code, which tell when a part has been edited."""

import ast
import functools
import hashlib
import inspect
import linecache
import sys
import textwrap
import types
from collections.abc import Callable
from typing import Any

Definition = ast.FunctionDef | ast.ClassDef


def digest(code: Callable[..., Any]) -> str:
    """Changes with a function or a class, but not with its comments or with what it calls.

    It is the same in a file and in a notebook's cell. Code typed at a prompt has no source, so its
    bytecode stands in, and the digest starts with the version of Python.
    """
    while isinstance(code, functools.partial):
        code = code.func
    code = inspect.unwrap(code)
    code = code if inspect.isfunction(code) or inspect.isclass(code) else type(code)
    if definition := _definition(code):
        return _hashed(ast.unparse(_bare(definition)))
    compiled = [_bytecode(function.__code__) for function in _functions(code)]
    return f"{sys.implementation.cache_tag}:{_hashed(repr(compiled))}"


def differ(one: str, other: str) -> bool:
    """Whether two digests show an edit. One of source and one of bytecode show nothing."""
    return one != other and one.rpartition(":")[0] == other.rpartition(":")[0]


def _definition(code: Callable[..., Any]) -> Definition | None:
    try:
        first = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
        return first if isinstance(first, Definition) else None
    except OSError, TypeError, SyntaxError:
        pass
    # A class in a notebook has no file, but its methods know their cell.
    for method in (function.__code__ for function in _functions(code)):
        for node in ast.walk(ast.parse("".join(linecache.getlines(method.co_filename)))):
            if not (isinstance(node, ast.ClassDef) and node.name == code.__name__):
                continue
            if node.lineno <= method.co_firstlineno <= (node.end_lineno or 0):
                return node
    return None


def _functions(code: Callable[..., Any]) -> list[types.FunctionType]:
    members = vars(code).values() if inspect.isclass(code) else [code]
    found = (inspect.unwrap(each) for each in members if inspect.isfunction(each))
    return [each for each in found if each.__module__ == code.__module__]


def _bare(definition: Definition) -> Definition:
    """Without its own decorators, or any docstring."""
    definition.decorator_list = []
    for node in ast.walk(definition):
        if isinstance(node, Definition) and ast.get_docstring(node) is not None:
            del node.body[0]
    return definition


def _bytecode(code: types.CodeType) -> tuple[object, ...]:
    def plain(constant: Any) -> object:
        if isinstance(constant, types.CodeType):
            return _bytecode(constant)
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant

    return code.co_code, code.co_names, [*map(plain, code.co_consts)]


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
