"""One reader per format. Each turns a file into a Contract."""
