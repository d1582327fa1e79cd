/** The inherited items, then the added ones, without duplicates. */
export function unite<T>(inherited: T[] = [], added: T[] = []): T[] {
  return [...new Map([...inherited, ...added].map((item) => [JSON.stringify(item), item])).values()];
}

/** An override replaces the inherited item of the same name in place. Any other is appended. */
export function overrideByName<T extends { name: string }>(inherited: T[], overrides: T[]): T[] {
  return [...new Map([...inherited, ...overrides].map((item) => [item.name, item])).values()];
}
