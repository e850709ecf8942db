/** Why numbering stands still, and since when. */
export interface Halt {
  /**
   * "asked" is `haltNumbering`, and "restored" is `restore`. "rolledBack" means that a counter stands below a
   * number that this browser saw committed under the same `db.id`.
   */
  cause: "asked" | "restored" | "rolledBack";
  reason: string;
  at: Date;
}
