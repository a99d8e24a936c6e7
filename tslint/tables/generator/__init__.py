"""Makes a table by questioning a real torch. It needs Python 3.7 and nothing else of tslint."""
