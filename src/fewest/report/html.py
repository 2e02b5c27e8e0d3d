"""One self-contained page for any result."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewest.core.results import Result
from fewest.report.page import Page


def write_html(result: Result) -> str:
    environment = Environment(
        loader=PackageLoader("fewest.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates = files("fewest.report") / "templates"
    script = (templates / "report.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        page=_page_of(result),
        # The later lines of a summary list what the sections show in full.
        summary=result.summary().partition("\n")[0],
        warnings=result.warnings,
        style=(templates / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _page_of(result: Result) -> Page:
    if hasattr(result, "machine"):
        from fewest.report.machine_pages import machine_page

        return machine_page(result)
    from fewest.report.tree_pages import tree_page

    return tree_page(result)
