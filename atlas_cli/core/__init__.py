"""Internal: pure logic, with no terminal, driver, file or environment."""
