"""One module for each value of `--output-format`, each with a function `render`."""
