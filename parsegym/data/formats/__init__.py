"""A reader and a writer for each format. A file's content tells its format, and not its name.

``parsegym.writing`` chooses among the writers, since one more format is a drawn page.
"""

from parsegym.data.formats.reading import InputFormat, read_corpus, stream_corpus

__all__ = ["InputFormat", "read_corpus", "stream_corpus"]
