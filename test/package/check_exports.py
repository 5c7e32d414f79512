"""check_exports.py PREFIX: the shared libraries export what the headers declare, and no more."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"}
# Users derive from Network. A library has these only if it needs them itself.
OPTIONAL = {f"{part} for sightline::Network" for part in ("vtable", "typeinfo", "typeinfo name")}


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def needs_symbol(function: dict[str, Any]) -> bool:
    has_body = any(part["kind"] == "CompoundStmt" for part in function.get("inner", []))
    marks = ("isImplicit", "explicitlyDefaulted", "explicitlyDeleted", "pure")
    return not has_body and not any(mark in function for mark in marks)


def public_symbols(scope: dict[str, Any]) -> Iterator[str]:
    public = scope.get("tagUsed") != "class"
    for node in scope.get("inner", []):
        if node["kind"] == "AccessSpecDecl":
            public = node["access"] == "public"
        elif node["kind"] in ("NamespaceDecl", "CXXRecordDecl"):
            yield from public_symbols(node)
        elif node["kind"] in FUNCTIONS and public and needs_symbol(node):
            yield node["mangledName"]


def declared(include: Path) -> set[str]:
    headers = [path for path in include.glob("sightline/**/*.hpp") if path.name != "eigen.hpp"]
    dump = output_of(
        *("clang++", "-std=c++17", "-fsyntax-only", f"-I{include}", "-xc++", "-"),
        *("-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=sightline"),
        text="".join(f'#include "{path}"\n' for path in headers),
    )
    # The dump is one JSON object after another.
    namespaces = json.loads("[" + dump.replace("\n}\n{", "\n},{") + "]")
    symbols = "\n".join(public_symbols({"inner": namespaces}))
    return set(output_of("c++filt", text=symbols).splitlines())


def exported(libraries: list[Path]) -> list[str]:
    """A name comes once for each library that exports it."""
    command = ("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols")
    return [name for path in libraries for name in set(output_of(*command, path).splitlines())]


def main(prefix: Path) -> int:
    wanted = declared(prefix / "include")
    found = exported(sorted(prefix.glob("lib*/libsightline*.so")))
    faults = {
        "declared, but not exported": wanted - set(found),
        "exported, but not public": set(found) - wanted - OPTIONAL,
        "exported twice": {name for name in wanted if found.count(name) > 1},
    }
    for fault, names in faults.items():
        for name in sorted(names):
            print(f"{fault}: {name}", file=sys.stderr)
    print(f"{len(wanted)} public functions")
    return 1 if not wanted or any(faults.values()) else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
