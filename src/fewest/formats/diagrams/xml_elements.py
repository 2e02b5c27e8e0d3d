"""XML as elements that know their line. Entities are refused, and so is deep nesting."""

from dataclasses import dataclass, field
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler, feature_namespaces
from xml.sax.xmlreader import AttributesNSImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from fewest.core.errors import LimitError, Location, ModelError

MAX_XML_DEPTH = 100


@dataclass(eq=False)
class Element:
    namespace: str
    tag: str
    # Those without a namespace.
    attributes: dict[str, str]
    location: Location
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)


def parse_xml(text: str, file: str | None) -> Element:
    parser = DefusedExpatParser()
    parser.setFeature(feature_namespaces, True)
    # Space before the declaration is a common slip, which XML forbids.
    document = text.lstrip()
    builder = _ElementBuilder(parser, file, text.count("\n", 0, len(text) - len(document)))
    if not document:
        raise ModelError("The file is empty.", Location(file))
    parser.setContentHandler(builder)
    try:
        parser.feed(document)
        parser.close()
    except SAXParseException as error:
        location = Location(file, builder.skipped + (error.getLineNumber() or 1))
        raise ModelError(f"Invalid XML: {error.getMessage()}.", location) from None
    except DefusedXmlException:
        raise LimitError(
            "XML entities and external DTDs are not allowed.", builder.place()
        ) from None
    return builder.open[0].children[0]


class _ElementBuilder(ContentHandler):
    def __init__(self, parser: DefusedExpatParser, file: str | None, skipped: int) -> None:
        super().__init__()
        self.parser, self.file, self.skipped = parser, file, skipped
        self.open = [Element("", "", {}, Location(file))]

    def place(self) -> Location:
        return Location(self.file, self.skipped + (self.parser.getLineNumber() or 1))

    def startElementNS(
        self, name: tuple[str | None, str], qname: str | None, attrs: AttributesNSImpl
    ) -> None:
        if len(self.open) > MAX_XML_DEPTH:
            raise LimitError(f"This is nested more than {MAX_XML_DEPTH} levels deep.", self.place())
        plain = {key: value for (namespace, key), value in attrs.items() if not namespace}
        element = Element(name[0] or "", name[1], plain, self.place())
        self.open[-1].children.append(element)
        self.open.append(element)

    def endElementNS(self, name: tuple[str | None, str], qname: str | None) -> None:
        self.open.pop()

    def characters(self, content: str) -> None:
        self.open[-1].pieces.append(content)
