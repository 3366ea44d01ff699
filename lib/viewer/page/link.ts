// The page's one socket, which it opens again whenever it closes.

import { useEffect, useLayoutEffect, useState } from 'preact/hooks'

import type { GridWindow, PageMessage, Update, Welcome } from '../protocol.js'

const FIRST_RETRY_MILLIS = 200
const LAST_RETRY_MILLIS = 3000

interface Link {
  welcome?: Welcome
  isOpen: boolean
  /** Counts sockets. The views of one mean nothing to the next. */
  epoch: number
}

/** The server keeps this page's state under it. */
const PAGE = crypto.randomUUID()

let link: Link = { isOpen: false, epoch: 0 }
let socket: WebSocket
const linkListeners = new Set<(link: Link) => void>()
const viewListeners = new Map<string, (update: Update<never>) => void>()

function setLink(changes: Partial<Link>) {
  link = { ...link, ...changes }
  for (const listener of linkListeners) listener(link)
}

function send(message: PageMessage, through = socket) {
  if (through.readyState === WebSocket.OPEN) through.send(JSON.stringify(message))
}

function connect(retryMillis: number) {
  const own = (socket = new WebSocket(`ws://${location.host}${location.pathname}socket?page=${PAGE}`))
  own.addEventListener('message', ({ data }) => {
    const message = JSON.parse(data) as Welcome | Update<never>
    if (message.type === 'welcome') {
      retryMillis = FIRST_RETRY_MILLIS
      return setLink({ welcome: message, isOpen: true, epoch: link.epoch + 1 })
    }
    viewListeners.get(message.view)?.(message)
    // A hidden tab draws nothing, and so is sent nothing more until it is shown again.
    requestAnimationFrame(() => send({ type: 'drawn', view: message.view, revision: message.revision }, own))
  })
  own.addEventListener('close', () => {
    setLink({ isOpen: false })
    setTimeout(connect, retryMillis, Math.min(2 * retryMillis, LAST_RETRY_MILLIS))
  })
}

connect(FIRST_RETRY_MILLIS)

export function useLink(): Link {
  const [current, setCurrent] = useState(link)
  useEffect(() => {
    linkListeners.add(setCurrent)
    setCurrent(link)
    return () => void linkListeners.delete(setCurrent)
  }, [])
  return current
}

/** A view of one socket. */
export interface ViewProps {
  view: string
  epoch: number
  title?: string
}

export interface Shown<Frame> {
  /** The last frame that came. It stays through an error, and until another view's first frame replaces it. */
  frame?: Frame
  error?: string
  /** The socket that the frame came by. */
  epoch: number
  /** Whether the frame is still that of an earlier view. */
  isStale: boolean
  /** Asks for frames: once, or whenever a grid's window moves. */
  want(window?: GridWindow): void
  choose(index: number): void
}

export function useView<Frame>({ view, epoch }: ViewProps): Shown<Frame> {
  const [last, setLast] = useState<Partial<Update<Frame>> & { epoch: number }>({ epoch: 0 })
  useLayoutEffect(() => {
    const listener = ({ frame, error, revision }: Update<Frame>) => {
      if (epoch !== link.epoch) return
      setLast((old) => (error === undefined ? { view, epoch, frame, revision } : { ...old, view, error }))
    }
    viewListeners.set(view, listener)
    return () => void (viewListeners.get(view) === listener && viewListeners.delete(view))
  }, [view, epoch])
  const sendNow = (message: PageMessage) => void (epoch === link.epoch && send(message))
  return {
    ...last,
    isStale: last.view !== view,
    want: (window) => sendNow({ type: 'want', view, window }),
    choose: (index) => sendNow({ type: 'choose', view, revision: last.revision ?? 0, index }),
  }
}

/** As {@link useView}, of a view that is wanted whole. */
export function useWholeView<Frame>(props: ViewProps): Shown<Frame> {
  const shown = useView<Frame>(props)
  useEffect(() => shown.want(), [props.view, props.epoch])
  return shown
}
