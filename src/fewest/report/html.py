"""One self-contained page for any result."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from fewest.core.results import Result
from fewest.report.graphviz import best_svg
from fewest.report.pages import page_of


def write_html(result: Result) -> str:
    environment = Environment(
        loader=PackageLoader("fewest.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["svg"] = best_svg
    templates = files("fewest.report") / "templates"
    script = (templates / "report.js").read_text(encoding="utf-8")
    return environment.get_template("page.html").render(
        page=page_of(result),
        # The later lines of a summary list what the sections show in full.
        summary=result.summary().partition("\n")[0],
        warnings=result.warnings,
        style=(templates / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
