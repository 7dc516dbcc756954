//! Hash-consed terms, their rewriting and evaluation, and the solver interface.
