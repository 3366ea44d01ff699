// Scrolling through more than an element can hold. Browsers cap heights at some millions of pixels, which is under a
// million rows. Past that the scroll bar stands for the whole in proportion, while the wheel and the keys still move by
// their own amounts. So the position is kept here, and the scroll bar follows it.

import type { RefObject } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'

const MOST_EXTENT = 4_000_000

export interface Scroll {
  /** In pixels of the whole, from 0 to its length less the room. */
  top: number
  left: number
  /** How far the element itself scrolls. */
  extent: number
  /** Whether it stays at the end as that moves. */
  isFollowing: boolean
  /** At or past the end, it follows. */
  moveTo(top: number): void
  stopFollowing(): void
}

/** `range` is how far the whole can be scrolled, and `line` what a wheel that counts in lines moves. */
export function useScroll(scroller: RefObject<HTMLElement | null>, range: number, line: number): Scroll {
  const [position, setPosition] = useState(0)
  const [left, setLeft] = useState(0)
  const [top, extent] = [Math.min(position, range), Math.min(range, MOST_EXTENT)]
  /** Where the scroll bar was put, which tells its own events from the user's. */
  const placed = useRef(0)
  const settle = (to: number) => (to > 0 && to >= range ? Infinity : Math.max(0, to))

  useLayoutEffect(() => {
    const element = scroller.current!
    const wanted = range === 0 ? 0 : (top / range) * extent
    // The user may have moved it since, in which case its event is yet to come.
    const isUsers = Math.abs(element.scrollTop - Math.min(placed.current, extent)) >= 1
    if (!isUsers) {
      if (Math.abs(element.scrollTop - wanted) >= 1) element.scrollTop = wanted
      placed.current = element.scrollTop
    }

    const onScroll = () => {
      setLeft(element.scrollLeft)
      if (element.scrollTop === placed.current) return
      placed.current = element.scrollTop
      const isAtEnd = element.scrollTop > extent - 1
      setPosition(extent === 0 ? 0 : isAtEnd ? Infinity : (element.scrollTop / extent) * range)
    }
    const onWheel = (event: WheelEvent) => {
      if (event.ctrlKey || event.shiftKey) return
      event.preventDefault()
      const unit = [1, line, element.clientHeight][event.deltaMode]!
      element.scrollLeft += event.deltaX * unit
      if (event.deltaY !== 0) setPosition((old) => settle(Math.min(old, range) + event.deltaY * unit))
    }
    const listening = new AbortController()
    const { signal } = listening
    element.addEventListener('scroll', onScroll, { signal })
    if (range > extent) element.addEventListener('wheel', onWheel, { signal, passive: false })
    return () => listening.abort()
  })

  return {
    top,
    left,
    extent,
    isFollowing: position === Infinity,
    moveTo: (to) => setPosition(settle(to)),
    stopFollowing: () => setPosition(top),
  }
}
