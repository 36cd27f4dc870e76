package afterpass.core;

/** A connection, with all that is known only for as long as it lasts. */
record Link(Connection connection, Documents documents, Diagnostics diagnostics, Inspections inspections) {}
