// The row type of a join.

import type { At } from './deferred.js'
import type { AnyRow, Flat, Items, Nullable, Without } from './rows.js'
import type { Common, Option } from './values.js'

type Suffixed<Right, Taken, Suffix> = {
  [Column in keyof Right as Column extends Taken ? `${Column & string}${Suffix & string}` : Column]: Right[Column]
}

/** Which names clash is known only if both sides are typed. */
export type SideBySide<Left, Right, Suffix> = string extends keyof Left | keyof Right | Suffix
  ? AnyRow
  : Flat<Left & Suffixed<Right, keyof Left, Suffix>>

type Listed<Keys> = Keys extends string ? [Keys] : Keys

/** The right key that the left key `Key` is compared with. */
type Partner<Key, LeftKeys, RightKeys> = {
  [Index in keyof LeftKeys]: Key extends LeftKeys[Index] ? RightKeys[Index & keyof RightKeys] : never
}[number & keyof LeftKeys]

/** The left side of a right or full join, whose keys hold whichever side is present. */
type Padded<Left, Right, LeftKeys, RightKeys, How> = {
  [Column in keyof Left]: Column extends Items<LeftKeys>
    ? At<Right, Partner<Column, Listed<LeftKeys>, Listed<RightKeys>>> extends infer Other
      ? How extends 'full'
        ? Common<Left[Column], Other>
        : Other
      : never
    : Left[Column] | null
}

type Sides<Left, Right, LeftKeys, RightKeys, How, Suffix> = How extends 'semi' | 'anti'
  ? Left
  : SideBySide<
      How extends 'right' | 'full' ? Padded<Left, Right, LeftKeys, RightKeys, How> : Left,
      Without<How extends 'left' | 'full' ? Nullable<Right> : Right, Items<RightKeys>>,
      Suffix
    >

export type Joined<Left, Right, Options> = Sides<
  Left,
  Right,
  Option<Options, 'on' | 'leftOn'>,
  Option<Options, 'on' | 'rightOn'>,
  Option<Options, 'how', 'inner'>,
  Option<Options, 'suffix', '_2'>
>

export type JoinedAsof<Left, Right, Options> = Sides<
  Left,
  Right,
  never,
  Items<Option<Options, 'on' | 'rightOn' | 'by' | 'rightBy'>>,
  Option<Options, 'how', 'left'>,
  Option<Options, 'suffix', '_2'>
>

/** What a join calls the right column `Column`. A key is known by the name of its left partner. */
export type RightName<Left, Column, Options, RightKeys = Option<Options, 'on' | 'rightOn'>> =
  Column extends Items<RightKeys>
    ? Partner<Column, Listed<RightKeys>, Listed<Option<Options, 'on' | 'leftOn'>>>
    : string extends keyof Left
      ? string
      : Column extends keyof Left
        ? `${Column & string}${Option<Options, 'suffix', '_2'> & string}`
        : Column
