"""Discriminants."""
