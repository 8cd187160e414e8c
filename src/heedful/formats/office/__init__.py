"""Word, PowerPoint, Excel, OpenDocument and EPUB: zips of XML parts, each of which is spliced by offset."""
