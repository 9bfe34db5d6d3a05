cmake_minimum_required(VERSION 4.4)
project(sunbook_examples LANGUAGES CXX)

find_package(Sunbook 0.1 REQUIRED)

add_executable(market_maker market_maker.cpp)
target_link_libraries(market_maker PRIVATE Sunbook::client)

add_executable(tape tape.cpp)
target_link_libraries(tape PRIVATE Sunbook::client)

add_executable(backtest backtest.cpp)
target_link_libraries(backtest PRIVATE Sunbook::book)
