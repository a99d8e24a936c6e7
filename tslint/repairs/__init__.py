"""Repairs: functions that offer a `Fix` for a problem, or None if they cannot vouch for one."""
