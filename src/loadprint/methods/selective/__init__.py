"""GSDC and the selective ensemble.

Wang, Han, Hua, Wang, Wang and Liu (2022), Frontiers in Energy Research 10:987982. Every formula
here is our reading of the paper's prose.
"""
