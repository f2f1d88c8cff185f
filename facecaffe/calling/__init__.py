"""How a public function is declared, and what happens around each call of it."""
