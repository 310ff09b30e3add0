"""LaTeX as MathML, which browsers draw with no script or font of ours."""

import html
import re
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

from evcore.errors import InputError

# \href and \style would let a formula do more than be read.
_ACTIVE = ("href", "style", "class")


def mathml(latex: str, is_block: bool = False) -> str:
    braces = re.sub(r"\\.", "", latex)
    try:
        if braces.count("{") != braces.count("}"):
            raise ValueError("unpaired braces")
        # The converter knows these environments by other names.
        latex = re.sub(r"(\\(?:begin|end))\{(?:aligned|gathered)\}", r"\1{split}", latex)
        formula = convert_to_element(latex, display="block" if is_block else "inline")
    except Exception as error:  # The converter has a dozen errors, with no common base.
        shown = " ".join(latex.split())[:40]
        raise InputError(
            f"The formula “{shown}” cannot be read. Check it, or write a dollar sign as \\$."
        ) from error
    for node in formula.iter():
        if node.tag == "mi" and re.fullmatch(r"\\[A-Za-z]+", node.text or ""):
            raise InputError(
                f"There is no command {node.text}. For a name, write \\mathrm{{{(node.text or '')[1:]}}}."
            )
        node.text = node.text and html.unescape(node.text)
        node.attrib = {name: value for name, value in node.attrib.items() if name not in _ACTIVE}
    return tostring(formula, encoding="unicode")
