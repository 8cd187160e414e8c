"""Extensions of files that would come out broken if they were translated line by line. A format's row outranks these.

A corpus names its files by language, so pl (Perl), cs (C#), ps, ml, so, war and the like are left out. Only mo, sh and
ts are far more often formats than languages.
"""

_KINDS = {
    "a document": """doc docx docm dot dotx dotm odt ott fodt odg rtf xps oxps djvu pages wpd wps epub mobi azw azw3
        fb2 chm ppt pptx pptm pps ppsx potx odp otp fodp key pub vsd vsdx one indd idml icml mif msg mbox mht mhtml
        eps""",
    "a table": """csv tsv tab xls xlsx xlsm xlsb xltx ods ots fods numbers parquet arrow feather avro dbf sqlite sqlite3
        db""",
    "markup": """xml xsl xslt xsd dtd sgm sgml dita ditamap dbk docbook opf ncx rss atom svg adoc
        asciidoc org textile wiki mediawiki tex latex ltx bib texi typ pod""",
    "a catalogue": """yaml yml toml ini cfg conf properties resx resw rc strings stringsdict xcstrings plist storyboard
        xib ts qm ui ftl mo gmo json5 jsonc jsonl ndjson geojson webmanifest tmx tbx ttx txml mxliff sdltm sdltb sdlppx
        xlz""",
    "a subtitle format": "sub sbv smi sami ttml dfxp itt scc stl lrc sup idx",
    "a program": """py pyc js mjs cjs jsx tsx vue svelte astro asp aspx cshtml erb haml mustache
        liquid jinja j2 pug css scss less c h cc cpp hpp java kt swift go rs rb dart lua sh bash ps1 bat sql
        exe dll dylib class jar apk ipa wasm bin""",
    "a picture": "png jpg jpeg gif bmp tif tiff webp heic heif avif ico psd",
    "an archive": "zip tar tgz bz2 xz zst lz4 lzma 7z rar cab iso dmg",
    "a model or a font": "safetensors gguf onnx npy npz pkl pth ttf otf woff woff2",
}
UNSUPPORTED = {f".{extension}": kind for kind, extensions in _KINDS.items() for extension in extensions.split()}

_SUCCESSORS = {"docx": "doc dot", "pptx": "ppt pps", "xlsx": "xls xlsb", "odt": "fodt", "odp": "fodp", "ods": "fods"}
SUCCESSORS = {f".{old}": f".{new}" for new, olds in _SUCCESSORS.items() for old in olds.split()}
