"""The styles of cells."""

from typing import NamedTuple

from evalapp.files.exports.xlsx.parts import MAIN, counted, escaped_attribute

_FIRST_OWN_FORMAT = 164  # The lower numbers are those of Excel's built-in number formats.


class Style(NamedTuple):
    """Every style also wraps its text, and puts it at the top of the cell."""

    bold: bool = False
    underlined: bool = False
    colour: str = ""  # This and the fill are in hexadecimal, such as "3550D4".
    fill: str = ""
    number_format: str = "General"


def styles_xml(styles: list[Style]) -> str:
    """Each style gets a font of its own, and a fill and a number format if it needs them."""
    formats: list[str] = []
    fonts = [_font_xml(Style())]
    # Excel takes the first two fills to be these, whatever the file says.
    fills = [f'<fill><patternFill patternType="{kind}"/></fill>' for kind in ("none", "gray125")]
    plain = '<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'
    cell_formats = [plain]
    for style in styles:
        format_id, fill_id, font_id = 0, 0, len(fonts)
        fonts.append(_font_xml(style))
        if style.number_format != "General":
            format_id = _FIRST_OWN_FORMAT + len(formats)
            code = escaped_attribute(style.number_format)
            formats.append(f'<numFmt numFmtId="{format_id}" formatCode="{code}"/>')
        if style.fill:
            fill_id = len(fills)
            colour = f'<fgColor rgb="00{style.fill}"/>'
            fills.append(f'<fill><patternFill patternType="solid">{colour}</patternFill></fill>')
        cell_formats.append(
            f'<xf numFmtId="{format_id}" fontId="{font_id}" fillId="{fill_id}" borderId="0" '
            'xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1" applyAlignment="1">'
            '<alignment vertical="top" wrapText="1"/></xf>'
        )
    lists = {
        "numFmts": formats,
        "fonts": fonts,
        "fills": fills,
        "borders": ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
        "cellStyleXfs": [plain],
        "cellXfs": cell_formats,
        "cellStyles": ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
    }
    content = "".join(counted(tag, elements) for tag, elements in lists.items())
    return f'<styleSheet xmlns="{MAIN}">{content}</styleSheet>'


def _font_xml(style: Style) -> str:
    marks = ("<b/>" if style.bold else "") + ("<u/>" if style.underlined else "")
    colour = f'<color rgb="00{style.colour}"/>' if style.colour else ""
    return f'<font>{marks}<sz val="11"/>{colour}<name val="Calibri"/><family val="2"/></font>'
