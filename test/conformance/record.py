"""Writes Jinja2's answers into case files.  Run it with a Python that has dbt."""

import json
import sys
import warnings
from types import SimpleNamespace
from typing import Any

from case_file import MACRO_FILES, find_files, read_cases, write_cases
from dbt.clients.jinja import get_rendered
from dbt.context.base import generate_base_context
from dbt.flags import set_from_args
from dbt_common.clients.jinja import CallableMacroGenerator, extract_toplevel_blocks


def create_context() -> dict[str, Any]:
    """dbt's plain helpers, such as modules and return, and the macros of the cases."""
    set_from_args(SimpleNamespace(), {})
    context: dict[str, Any] = generate_base_context({})

    for path in MACRO_FILES:
        source = path.read_text(encoding="utf-8")
        for block in extract_toplevel_blocks(source, {"macro"}, collect_raw_data=False):
            macro = SimpleNamespace(name=block.block_name, macro_sql=block.full_block)
            context[macro.name] = CallableMacroGenerator(macro, context)
    return context


def answer(template: str, context: dict[str, Any]) -> str:
    try:
        return json.dumps(get_rendered(template, context), ensure_ascii=False)
    except Exception as error:
        message = getattr(error, "msg", None) or str(error)
        return "error: " + message.partition("\n")[0].strip()


def main() -> None:
    warnings.simplefilter("ignore")
    context = create_context()
    for path in find_files(sys.argv[1:]):
        cases = read_cases(path)
        for case in cases:
            case.answer = answer(case.template, context)
        write_cases(path, cases)


if __name__ == "__main__":
    main()
