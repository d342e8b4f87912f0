"""Sentences, their file formats, vocabularies, vectors, corpora and batches."""
