"""The routes for findings, the incidents that they form, and the alerts about those."""
