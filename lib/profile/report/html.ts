// Markup in which whatever is interpolated stays text, unless it is markup itself.

export class Html {
  constructor(readonly text: string) {}
}

export type Content = Html | string | number | false | null | undefined | readonly Content[]

/** A control character would vanish or be changed by the parser, so its picture is shown. */
// oxlint-disable-next-line no-control-regex
const SPECIAL = /[&<>"'\0-\x08\x0b-\x1f]/g
const CONTROL_PICTURES = 0x2400

function escaped(character: string): string {
  const code = character.charCodeAt(0)
  return `&#${code < 0x20 ? CONTROL_PICTURES + code : code};`
}

function markup(content: Content): string {
  if (content instanceof Html) return content.text
  if (Array.isArray(content)) return content.map(markup).join('')
  return content === false || content === null || content === undefined ? '' : String(content).replace(SPECIAL, escaped)
}

/** Every attribute must be in quotes. */
export function tags(parts: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(parts.map((part, at) => part.replace(/\n\s*/g, '') + markup(contents[at])).join(''))
}
