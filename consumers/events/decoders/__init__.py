"""From a record's value to a document: a line of text, a JSON object or a table's row."""
