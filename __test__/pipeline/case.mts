// A pipeline with its answer, and the shorthand that the corpus is written in.

export interface Case {
  text: string
  /** The values of each column. */
  answer: Record<string, unknown[]>
  /**
   * `sorted`: the pipeline fixes the order of the rows. `input`: some keep the order of the table, which SQL engines and
   * Spark do not promise. `any`: nothing does.
   */
  order: 'sorted' | 'input' | 'any'
}

const inOrder = (order: Case['order']) => (text: string, answer: Case['answer']) => ({ text, answer, order })
export const [sorted, input, any] = [inOrder('sorted'), inOrder('input'), inOrder('any')]

export const [_, yes, no] = [null, true, false]
/** The table `t`. */
export const T = { d: [1, 2, 3, 4, 5], g: ['b', 'a', 'b', 'a', _], v: [4, _, 4, 9, 1] }
