"""Documents with a planted name in every place that can hold text."""

import base64
import io
import json
import zipfile
from email.header import Header
from email.message import EmailMessage
from functools import cache
from urllib.parse import quote, quote_plus

import docx
import openpyxl
from docx.oxml import parse_xml
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.packaging.custom import StringProperty
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table
from pypdf import PdfWriter
from pypdf.annotations import Link, Text
from pypdf.generic import NameObject, TextStringObject

OOXML = "http://schemas.openxmlformats.org"
W = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:v="urn:schemas-microsoft-com:vml"'
R = f"{OOXML}/officeDocument/2006/relationships"
OFFICE = "application/vnd.openxmlformats-officedocument"


def html(p):
    entities = p().encode("ascii", "xmlcharrefreplace").decode().replace(" ", "&nbsp;")
    return f"""<!DOCTYPE html><html lang=en><head><title>{p()}</title>
<meta name="author" content="{p()}"><style>/* {p()} */ p::after {{content: "{p()}"}}</style>
<script>var user = {json.dumps(p())}; // {p()}</script>
<script type="application/ld+json">{json.dumps({"name": p()})}</script></head>
<body><!-- {p()} --><!--[if mso]><p>{"<b>".join(p.cut())}</p><![endif]-->
<p>Dear <b>{"</b><i>".join(p.cut())}</i>, {entities} and {p().replace(" ", chr(10) + "   ")}.</p>
<img alt='{p()}' src="/{quote(p())}.png"><a href="/?q={quote_plus(p())}&amp;x=1" title="{p()}">a</a>
<input value="{p()}" data-user="{p()}" onclick="greet('{p()}')"><textarea>{p()}</textarea>
<div style="background: url('{quote(p())}')" hidden>{p()}</div><{p.plain()}>
<table><tr><th>Name<th>Town<tr><td>{p()}<td>Oslo</table><iframe srcdoc="&lt;p&gt;{p()}"></iframe>
<svg><text>{p()}</text></svg><![CDATA[{p()}]]><?php {p()} ?></body></html>{p()}""".encode()


def markdown(p):
    return f"""---
author: {p()}
---
# {p()}

- _{p()}_ and **{p().replace(" ", "** *")}* and `{p()}`
- [{p()}](https://example.com/{quote(p())} "{p()}") ![{p()}](a.png) <b title="{p()}">{p()}</b>

> {p().replace(" ", chr(10) + "> ")} <!-- {p()} -->

| a | {p()} |

```
{p()}
```
[ref]: https://example.com/?q={quote_plus(p())}
""".encode()


def mail(p):
    message = EmailMessage()
    message["From"], message["To"] = (
        f"{p()} <a@example.com>",
        f"b@example.com, {p()} <c@example.com>",
    )
    message["Subject"], message["X-Note"] = f"For {p()}", p()
    message["List-Unsubscribe"] = f"<https://example.com/{quote(p.plain())}>"
    message.set_content(f"{'Words. ' * 10}{p()}\n\nFrom {p()}\n", cte="quoted-printable")
    message.add_alternative(html(p).decode(), subtype="html", cte="base64")
    message.add_attachment(f"{p()}\n", charset="latin-1", filename=f"{p()}.txt")
    message.add_attachment(f"name\n{p()}\n", subtype="csv", filename="a.csv")
    message.add_attachment(word(p), "application", "octet-stream", filename="a.docx")
    message.add_attachment(pdf(p), "application", "pdf", filename="a.pdf")
    inner = f"Subject: {Header(p(), 'iso-8859-1').encode()}\n\n{p.plain()}\n".encode()
    message.preamble, message.epilogue = p.plain(), p.plain()
    message.set_boundary("outer")
    forwarded = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    return bytes(message).replace(
        b"--outer--", b"--outer\n" + forwarded + base64.encodebytes(inner) + b"\n--outer--"
    )


def mbox(p):
    messages = (mail(p).replace(b"\nFrom ", b"\n>From "), f"Subject: a\n\n{p()}\n".encode())
    return b"".join(b"From a@example.com Fri Jan  1 01:19:27 2027\n" + m + b"\n" for m in messages)


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return stream.getvalue()


def with_parts(data, links, added):
    """Add parts, each given by its name, content type, kind of link, and content."""
    parts = members(data)
    for number, (name, kind, link, content) in enumerate(added):
        parts[name] = content
        for part, end, entry in [
            (
                "[Content_Types].xml",
                "</Types>",
                f'<Override PartName="/{quote(name)}" ContentType="{kind}"/>',
            ),
            (
                links,
                "</Relationships>",
                f'<Relationship Id="new{number}" Type="{R}/{link}" Target="/{quote(name)}"/>',
            ),
        ]:
            parts[part] = parts[part].replace(end.encode(), (entry + end).encode())
    return zipped(parts)


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def run(text, tag="t"):
    return f'<w:r><w:{tag} xml:space="preserve">{text}</w:{tag}></w:r>'


@cache
def template():
    """python-docx's own template, without the hundreds of styles that slow the tests."""
    document = docx.Document()
    del document.styles.element[12:]
    document.styles.latent_styles.element.clear()
    [effects] = [key for key, link in document.part.rels.items() if "Effects" in link.reltype]
    document.part.drop_rel(effects)
    return saved(document)


def word_of(*paragraphs):
    document = docx.Document(io.BytesIO(template()))
    for each in paragraphs:
        document.element.body.insert(-1, parse_xml(f"<w:p {W}>{each}</w:p>"))
    return document


def word(p):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    first, second = p.cut()
    bookmark = p.plain().replace(" ", "_")
    document = word_of(
        "".join(map(run, p.cut())),
        f'<w:del w:id="1" w:author="{p()}">{run(p(), "delText")}</w:del>'
        f'<w:ins w:id="2" w:author="{p()}">{run(p())}</w:ins>',
        f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>{p()}</w:t></w:r>",
        mark("begin") + run(f' HYPERLINK "https://example.com/{first}', "instrText")
        + run(f'{second}" ', "instrText") + mark("separate") + run(p()) + mark("end"),
        f'<w:fldSimple w:instr=" AUTHOR &quot;{p()}&quot;">{run(p())}</w:fldSimple>',
        f'<w:bookmarkStart w:id="3" w:name="{bookmark}"/><w:bookmarkEnd w:id="3"/>'
        f'<w:hyperlink w:anchor="{bookmark}" w:tooltip="{p()}">{run("here")}</w:hyperlink>',
        f'<w:r><w:pict><v:shape alt="{p()}"><v:textpath string="{p()}"/><v:textbox>'
        f"<w:txbxContent><w:p>{run(p())}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
        f'<w:sdt><w:sdtPr><w:alias w:val="{p()}"/><w:dropDownList><w:listItem w:displayText="{p()}"'
        f' w:value="{p()}"/></w:dropDownList></w:sdtPr>'
        f"<w:sdtContent>{run(p())}</w:sdtContent></w:sdt>",
    )  # fmt: skip
    section, properties = document.sections[0], document.core_properties
    section.header.add_paragraph(p())
    section.footer.add_paragraph(p())
    document.add_paragraph("Styled", document.styles.add_style(p(), 1))
    document.add_table(1, 2).cell(0, 1).text = p()
    document.add_comment(document.add_paragraph("Noted").runs, p(), p(), "ZZ")
    document.part.relate_to(f"https://example.com/{quote(p())}", f"{R}/hyperlink", is_external=True)
    properties.author, properties.title, properties.last_modified_by = p(), p(), p()
    document.settings.element.append(
        parse_xml(f'<w:docVars {W}><w:docVar w:name="client" w:val="{p()}"/></w:docVars>')
    )
    book = openpyxl.Workbook()
    book.active["A1"] = p()
    note = '<w:{0}s {1}><w:{0} w:id="2"><w:p>{2}</w:p></w:{0}></w:{0}s>'.format
    added = [
        (
            f"word/{kind}s.xml",
            f"{OFFICE}.wordprocessingml.{kind}s+xml",
            f"{kind}s",
            note(kind, W, run(p())),
        )
        for kind in ("footnote", "endnote")
    ]
    added += [
        (
            "customXml/item9.xml",
            "application/xml",
            "customXml",
            f'<a by="{p()}">{p()}<b/>{p()}</a>',
        ),
        ("word/embeddings/Sheet.xlsx", f"{OFFICE}.spreadsheetml.sheet", "package", saved(book)),
        ("word/chunk.html", "text/html", "aFChunk", f"<p>{p()}</p>"),
    ]
    return with_parts(saved(document), "word/_rels/document.xml.rels", added)


def workbook(p):
    book = openpyxl.Workbook()
    sheet, hidden = book.active, book.create_sheet(p())
    hidden.sheet_state, hidden["A1"] = "veryHidden", p()
    heading, label = p(), p.plain().replace(" ", "_")
    first, second = p.cut()
    sheet.append(["Name", heading])
    sheet.append([p(), 1])
    sheet.append([CellRichText(first, TextBlock(InlineFont(b=True), second)), 2])
    sheet.add_table(Table(displayName="People", ref="A1:B3"))
    sheet["D1"] = f"=IF('{hidden.title}'!A1=\"{p()}\",SUM(People[{heading}]),{label})"
    book.defined_names[label] = DefinedName(label, attr_text=f"'{hidden.title}'!$A$1", comment=p())
    sheet["D2"] = "A link"
    sheet["D2"].comment, sheet["D2"].hyperlink = (
        Comment(p(), p()),
        f"https://example.com/{quote(p())}",
    )
    sheet["D3"], sheet["D3"].number_format = 1, f'0 "{p()}"'
    sheet.oddHeader.left.text, sheet.oddFooter.center.text = p(), f"&B{p()}&B &P"
    sheet.add_data_validation(DataValidation("list", f'"{p()},No"', sqref="E1", prompt=p()))
    chart = BarChart()
    chart.title = p()
    chart.add_data(Reference(hidden, 1, 1, 1, 1))
    sheet.add_chart(chart)
    book.properties.creator = p()
    book.custom_doc_props.append(StringProperty("Client", p()))
    main = f'xmlns="{OOXML}/spreadsheetml/2006/main"'
    cache = (
        f'<pivotCacheDefinition {main} refreshedBy="{p()}"><cacheFields><cacheField name="{p()}">'
        f'<sharedItems><s v="{p()}"/></sharedItems></cacheField></cacheFields>'
        "</pivotCacheDefinition>"
    )
    records = f'<pivotCacheRecords {main}><r><s v="{p()}"/></r></pivotCacheRecords>'
    added = [
        (f"xl/pivotCache/{kind}1.xml", f"{OFFICE}.spreadsheetml.{kind}+xml", kind, content)
        for kind, content in [("pivotCacheDefinition", cache), ("pivotCacheRecords", records)]
    ]
    parts = members(with_parts(saved(book), "xl/_rels/workbook.xml.rels", added))
    for name, old, new in [
        ("xl/worksheets/sheet1.xml", '"D1"><f>', '"D1" t="str"><f>'),
        ("xl/worksheets/sheet1.xml", "</f><v></v>", f"</f><v>{p()}</v>"),
        (
            "xl/charts/chart1.xml",
            "<val>",
            f'<cat><strLit><pt idx="0"><v>{p()}</v></pt></strLit></cat><val>',
        ),
    ]:
        assert old.encode() in parts[name]
        parts[name] = parts[name].replace(old.encode(), new.encode())
    return zipped(parts)


def pdf_of(*contents, page="", catalogue="", objects=()):
    """Pages in Courier, with entries for each page and for the catalogue. Objects count from 4."""
    first = 4 + len(objects)
    kids = " ".join(f"{first + 2 * number} 0 R" for number in range(len(contents)))
    listed = [
        f"<</Type/Catalog/Pages 2 0 R{catalogue}>>",
        f"<</Type/Pages/MediaBox[0 0 300 200]/Kids[{kids}]/Count {len(contents)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
        *objects,
    ]
    for content in contents:
        listed.append(
            f"<</Type/Page/Parent 2 0 R/Contents {len(listed) + 2} 0 R"
            f"/Resources<</Font<</F 3 0 R>>>>{page}>>"
        )
        listed.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    text, table = "%PDF-1.4\n", f"xref\n0 {len(listed) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(listed, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    end = f"trailer\n<</Root 1 0 R/Size {len(listed) + 1}>>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + end).encode("latin-1")


def pdf(p):
    first, second = p.cut()
    content = (
        f"BT /F 10 Tf 12 TL 20 180 Td (Dear {first}) Tj 1 0 0 rg ({second}, hello) Tj "
        f"(To {p().replace(' ', ') ' + chr(39) + ' (')} now) ' 3 Tr ({p()}) ' 0 Tr "
        f"0 1 -1 0 280 20 Tm ({p()}) Tj ET"
    )
    field = (
        f"<</Type/Annot/Subtype/Widget/FT/Tx/F 4/T(Name)/V({p()})/Rect[20 40 200 60]/DA(/F 10 Tf)>>"
    )
    form = "/AcroForm<</Fields[4 0 R]/DR<</Font<</F 3 0 R>>>>>>"
    data = pdf_of(content, page="/Annots[4 0 R]", catalogue=form, objects=[field])
    writer = PdfWriter(clone_from=io.BytesIO(data))
    note = Text(rect=(220, 100, 240, 120), text=p())
    note[NameObject("/T")] = TextStringObject(p())
    writer.add_annotation(0, note)
    writer.add_annotation(0, Link(rect=(0, 0, 9, 9), url=f"https://example.com/{quote(p())}"))
    chapter = writer.add_outline_item(title=p(), page_number=0)
    writer.add_outline_item(title=p(), page_number=0, parent=chapter)
    writer.add_metadata({"/Author": p(), "/Title": p()})
    writer.add_attachment(f"{p()}.txt", p().encode())
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


BUILDERS = {"html": html, "markdown": markdown, "mail": mail, "mbox": mbox}
BUILDERS |= {"docx": word, "xlsx": workbook, "pdf": pdf}
