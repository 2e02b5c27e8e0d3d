tree:
  Bicycle: [true, false]
  Brakes: [true, false]
  Rim: [true, false]
  Disc: [true, false]
  Motor: [true, false]
  Lights: [true, false]
  Front: [true, false]
  Rear: [true, false]
  Luggage: [true, false]
  Basket: [true, false]
  Rack: [true, false]
  Panniers: [true, false]
constraints:
- Rim = true -> Brakes = true
- Disc = true -> Brakes = true
- Brakes = true -> Rim = true or Disc = true
- count(Rim = true, Disc = true) <= 1
- Brakes = true -> Bicycle = true
- Bicycle = true -> Brakes = true
- Front = true -> Lights = true
- Rear = true -> Lights = true
- Lights = true -> Front = true or Rear = true
- Basket = true -> Luggage = true
- Rack = true -> Luggage = true
- Panniers = true -> Luggage = true
- Luggage = true -> Basket = true or Rack = true or Panniers = true
- count(Basket = true, Rack = true, Panniers = true) <= 2
- Motor = true -> Bicycle = true
- Lights = true -> Bicycle = true
- Luggage = true -> Bicycle = true
- Bicycle = true
- Motor = true -> Disc = true and Front = true
- Panniers = true -> Rack = true
- (Rim = false or Disc = false or Motor = false or Basket = false) and (Rim = false or Motor = false or Basket = false or Rack = false) and (Disc = false or Motor = false or Basket = false or Rack = false) and (Disc = false or Motor = false or Panniers = false) and (Motor = false or Basket = false or Panniers = false) and (Motor = false or Rack = false or Panniers = false)
strength:
  Bicycle: 0
  Brakes: 0
  Lights: 0
  Luggage: 0
