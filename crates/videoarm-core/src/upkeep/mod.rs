//! Keeps an installation healthy: checks, cache cleaning and the skill.
