// Names and texts as SQL spells them.

const quoting = (mark: string) => (text: string) => mark + text.replaceAll(mark, mark + mark) + mark

export const quoteName = quoting('"')
export const quoteText = quoting("'")
export const quoteSparkName = quoting('`')

export const structType = (members: [name: string, type: string][]) =>
  `STRUCT(${members.map(([name, type]) => `${quoteName(name)} ${type}`).join(', ')})`
