"""One file a method: its controls, formulas, own views and remarks. `tasks.py` lists them."""
