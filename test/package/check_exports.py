"""check_exports.py PREFIX: the shared libraries export what the headers declare, and no more."""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FUNCTIONS = {"FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"}
# Users derive from some classes. A library has their tables only if it needs them itself.
CLASS_TABLE = re.compile(r"(vtable|typeinfo|typeinfo name) for sightline::(io::)?(?P<name>\w+)")
# By this the core library finds the emulator.
LINKED_BY_NAME = {"sightline_ascend_emulator"}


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


def declared_in_c(include: Path) -> set[str]:
    code = output_of("clang", "-E", "-P", include / "sightline/sightline.h")
    return set(re.findall(r"\b(sightline_\w+)\(", code))


def exported(libraries: list[Path]) -> list[str]:
    """A name comes once for each library that exports it."""
    command = ("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols")
    return [name for path in libraries for name in set(output_of(*command, path).splitlines())]


def is_table_of_a_base(name: str, include: Path) -> bool:
    table = CLASS_TABLE.fullmatch(name)
    return table is not None and any(
        re.search(rf"class SIGHTLINE_API {table['name']}\b", path.read_text())
        for path in include.rglob("*.hpp")
    )


def main(prefix: Path) -> int:
    in_cpp, in_c = declared(prefix / "include"), declared_in_c(prefix / "include")
    wanted = in_cpp | in_c | LINKED_BY_NAME
    found = exported(sorted(prefix.glob("lib*/libsightline*.so")))
    faults = {
        "declared, but not exported": wanted - set(found),
        "exported, but not public": {
            name for name in set(found) - wanted if not is_table_of_a_base(name, prefix / "include")
        },
        "exported twice": {name for name in wanted if found.count(name) > 1},
    }
    for fault, names in faults.items():
        for name in sorted(names):
            print(f"{fault}: {name}", file=sys.stderr)
    print(f"{len(wanted)} public functions")
    return 1 if not in_cpp or not in_c or any(faults.values()) else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
