import { listen, UpdateGraph } from 'dunnart/live'

/** A graph with a manual clock, which closes with the test. */
export function manual(t, options = {}) {
  const graph = new UpdateGraph({ manual: true, ...options })
  t.teardown(() => graph.close())
  return graph
}

/** A static table of rows that are given as arrays. */
export function tableOf(graph, schema, rows) {
  return graph.fromStream(graph.context.fromRows(objects(schema, rows), { schema }))
}

export const objects = (schema, rows) =>
  rows.map((row) => Object.fromEntries(Object.keys(schema).map((name, at) => [name, row[at]])))

export const column = async (table, name) => (await table.collect()).column(name)

export const names = (table) => table.schema.map(({ name }) => name)

/** Gives an array that takes each update, with only the parts that have rows, and each failure. */
export function record(table, options = {}) {
  const updates = []
  const take = (update, isReplay) => {
    const parts = ['added', 'removed', 'modified', 'modifiedPrev'].filter((part) => update.count(part) > 0)
    updates.push({ ...Object.fromEntries(parts.map((part) => [part, update[part]()])), ...(isReplay && { isReplay }) })
  }
  listen(table, take, { onError: (error) => updates.push(error), ...options })
  return updates
}
