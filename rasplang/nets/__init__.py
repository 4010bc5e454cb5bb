"""Torch modules, shared by compiled and trained models, and their files."""
