"""Rust's paths."""
