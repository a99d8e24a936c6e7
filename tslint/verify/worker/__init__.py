"""The process that runs the user's code, under the user's interpreter.

It is started by path and imports nothing of tslint's. It must run on Python 3.7 and torch 1.4.
"""
