import type { ComponentChildren, RefObject } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'

export const count = (value: number) => value.toLocaleString('en-US')
export const plural = (value: number, noun: string) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`

export function Failure({ error }: { error?: string }) {
  return error === undefined ? null : (
    <p role="alert" class="failure">
      {error}
    </p>
  )
}

interface CardProps {
  title?: string
  summary?: string
  error?: string
  isLive?: boolean
  isStale: boolean
  actions?: ComponentChildren
  children: ComponentChildren
}

/** The frame around a grid or a chart. */
export function Card({ title, summary, error, isLive, isStale, actions, children }: CardProps) {
  const isFailed = error !== undefined
  return (
    <section class="card" aria-label={title} aria-busy={isStale}>
      <header>
        {title !== undefined && <h2>{title}</h2>}
        {isLive && !isFailed && <span class="badge">Live</span>}
        <span class="summary">{summary ?? (isFailed ? '' : 'Loading…')}</span>
        {actions}
      </header>
      <Failure error={error} />
      <div class={isStale || isFailed ? 'body stale' : 'body'}>{children}</div>
    </section>
  )
}

/** The room inside an element, without its scroll bars. */
export function useSize(element: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0 })
  useLayoutEffect(() => {
    const target = element.current!
    const observer = new ResizeObserver(() => setSize({ width: target.clientWidth, height: target.clientHeight }))
    observer.observe(target)
    return () => observer.disconnect()
  }, [element])
  return size
}
