"""The compiler's front end: it types each function that a root reaches, and records what fails."""
